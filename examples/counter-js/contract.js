// A counter for each account. abi.json describes the actions and events.
import { Refusal } from "./indenture/index.js";

/** @type {import("./indenture/index.js").Contract} */
export const contract = {
  abi: new URL("abi.json", import.meta.url),
  actions: {
    async add(call, { amount }) {
      const count = ((await call.get(`count:${call.sender}`)) ?? 0) + amount;
      if (count < 0) throw new Refusal("below_zero", `the count would be ${count}`);
      call.put(`count:${call.sender}`, count);
      call.emit("counted", { account: call.sender, count });
      return count;
    },

    async get(call, { account }) {
      return (await call.get(`count:${account}`)) ?? 0;
    },
  },
};
