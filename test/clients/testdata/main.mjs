import { createInterface } from "node:readline";

import { answer } from "./driver.js";

createInterface({ input: process.stdin }).on("line", async (line) => console.log(await answer(line)));
