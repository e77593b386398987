// The frame of the explorer's lists.
import { page, tabs } from "../ui/parts.js";

/** @param {View} view @param {...Child} body */
export function explorerPage(view, ...body) {
  return page({ title: "Explorer" },
    tabs(view.path, {
      Blocks: "/blocks", Transactions: "/transactions", Pending: "/pending", Schedules: "/schedules",
      Accounts: "/accounts", Groups: "/groups",
    }),
    body);
}
