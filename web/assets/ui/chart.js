// A chart over time. The pointer or the arrow keys pick a moment, whose values the legend then shows.
import { clock } from "../lib/format.js";
import { h, patch, svg } from "./dom.js";

const height = 168;
const margin = { top: 8, right: 4, bottom: 22 };
const labelCharWidth = 6.5;
const wantedTicks = 4;
const timeLabelWidth = 110;

/**
 * Round values that enclose low and high.
 * @param {number} low @param {number} high
 */
function ticks(low, high) {
  const least = (high - low || Math.abs(high) / 100 || 1) / wantedTicks;
  const magnitude = 10 ** Math.floor(Math.log10(least));
  const step = ([1, 2, 5].find((factor) => factor * magnitude >= least) ?? 10) * magnitude;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(2, Math.ceil(high / step) - first + 1) }, (_, i) => (first + i) * step);
}

/**
 * @template {{time: number}} Point
 * @typedef {object} Series
 * @property {string} name
 * @property {"first" | "second" | "bad"} colour
 * @property {"line" | "area" | "bars"} shape
 * @property {(point: Point) => number | null} value null leaves a gap
 * @property {(point: Point) => string} [text] the value as the legend shows it
 */

/** @template {{time: number}} Point */
export class Chart {
  /**
   * @param {View} view
   * @param {string} name
   * @param {(value: number) => string} format
   * @param {Series<Point>[]} series
   */
  constructor({ signal }, name, format, series) {
    this.format = format;
    this.series = series;
    /** @type {Point[]} */
    this.points = [];
    this.from = this.to = this.left = 0;
    /**
     * The time that is picked.
     * @type {number | null}
     */
    this.picked = null;
    this.legend = h("figcaption");
    /** @type {HTMLElement} */
    this.plot = h("div", {
      class: "plot", tabindex: 0, role: "img", "aria-label": `${name}. The arrow keys step through its values.`,
      onpointermove: (event) => this.pick(this.timeAt(event.clientX - this.plot.getBoundingClientRect().left)),
      onpointerleave: () => this.pick(null),
      onfocus: () => (this.legend.ariaLive = "polite"),
      onblur: () => {
        this.legend.ariaLive = "off";
        this.pick(null);
      },
      onkeydown: (event) => this.step(event),
    });
    this.element = h("figure", { class: "chart" }, this.plot, this.legend);
    const observer = new ResizeObserver(() => this.draw());
    observer.observe(this.plot);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @param {Point[]} points oldest first @param {number} from @param {number} to */
  update(points, from, to) {
    Object.assign(this, { points, from, to });
    this.draw();
  }

  /** @param {number | null} time */
  pick(time) {
    this.picked = time;
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  step(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    this.pick(this.points[this.shownIndex() + by]?.time ?? this.picked);
  }

  shownIndex() {
    const { picked, points } = this;
    if (picked === null) return points.length - 1;
    return points.reduce((best, point, i) =>
      (Math.abs(point.time - picked) < Math.abs(points[best].time - picked) ? i : best), 0);
  }

  get span() {
    return this.plot.clientWidth - this.left - margin.right;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x - this.left) / this.span * (this.to - this.from);
  }

  /** @param {number} time */
  x(time) {
    return this.left + (time - this.from) / (this.to - this.from) * this.span;
  }

  draw() {
    if (this.plot.clientWidth === 0 || this.to <= this.from) return;
    const values = this.series.flatMap((series) => this.points.map((point) => series.value(point) ?? 0));
    const levels = ticks(Math.min(0, ...values), Math.max(0, ...values));
    const [low, high] = [levels[0], levels[levels.length - 1]];
    /** @param {number} value */
    const y = (value) => margin.top + (high - value) / (high - low) * (height - margin.top - margin.bottom);
    this.left = 10 + labelCharWidth * Math.max(...levels.map((level) => this.format(level).length));
    const shown = this.points[this.shownIndex()];
    patch(this.plot, svg("svg", { width: "100%", height },
      levels.map((level) => [
        svg("line", { class: "grid", x1: this.left, x2: this.x(this.to), y1: y(level), y2: y(level) }),
        svg("text", { x: this.left - 8, y: y(level) + 4, "text-anchor": "end" }, this.format(level)),
      ]),
      this.timeLabels(),
      this.series.map((series) => this.shape(series, y)),
      shown && this.picked !== null &&
        svg("line", { class: "pick", x1: this.x(shown.time), x2: this.x(shown.time), y1: y(high), y2: y(low) })));
    patch(this.legend,
      this.series.map((series) => h("span", { class: `key ${series.colour}` }, series.name, " ",
        h("b", {}, shown ? this.text(series, shown) : "–"))),
      shown && this.picked !== null && h("span", { class: "muted" }, clock(shown.time)));
  }

  /** @param {Series<Point>} series @param {Point} point */
  text(series, point) {
    const value = series.value(point);
    return series.text?.(point) ?? (value === null ? "–" : this.format(value));
  }

  timeLabels() {
    const gaps = Math.max(1, Math.floor(this.span / timeLabelWidth));
    const overDays = this.to - this.from > 86_400_000;
    return Array.from({ length: gaps + 1 }, (_, i) => {
      const time = this.from + (this.to - this.from) * i / gaps;
      const text = overDays
        ? new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "short" })
        : clock(time);
      return svg("text", {
        x: this.x(time), y: height - 4, "text-anchor": i === 0 ? "start" : i === gaps ? "end" : "middle",
      }, text);
    });
  }

  /** @param {Series<Point>} series @param {(value: number) => number} y */
  shape({ colour, shape, value }, y) {
    /**
     * Stretches without a gap.
     * @type {[number, number][][]}
     */
    const runs = [[]];
    for (const point of this.points) {
      const level = value(point);
      if (level === null) runs.push([]);
      else runs[runs.length - 1].push([this.x(point.time), y(level)]);
    }
    const drawn = runs.filter((run) => run.length);
    if (shape === "bars") {
      const width = 0.7 * (this.points.length > 1 ? this.x(this.points[1].time) - this.x(this.points[0].time) : 4);
      return svg("path", {
        class: `bars ${colour}`,
        d: drawn.flat().map(([x, top]) => `M${x},${y(0)}V${top}h${-width}V${y(0)}Z`).join(""),
      });
    }
    return [
      shape === "area" && svg("path", {
        class: `area ${colour}`,
        d: drawn.map((run) => `M${run[0][0]},${y(0)}L${run.join("L")}V${y(0)}Z`).join(""),
      }),
      // Ending on a line of no length gives a lone point its dot.
      svg("path", { class: `line ${colour}`, d: drawn.map((run) => `M${run.join("L")}h0`).join("") }),
    ];
  }
}
