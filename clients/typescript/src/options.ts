/** Refuses a misspelled option, which plain JavaScript would pass over: without its key a call can happen twice. */
export function checkOptions<Options extends object>(options: Options, ...known: (keyof Options)[]): void {
  if (typeof options !== "object") throw new TypeError(`the options are an object with any of ${known.join(", ")}`);
  const unknown = Object.keys(options).find((name) => !known.includes(name as keyof Options));
  if (unknown !== undefined) throw new TypeError(`there is no option ${unknown}, only ${known.join(", ")}`);
}
