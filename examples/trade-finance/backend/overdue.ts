// Lists the overdue invoices that an API key's account may see. `indenture contract client` writes the two imports.
import { Client } from "./indenture_client/index.js";
import { Trade } from "./trade.js";

declare const process: { env: Record<string, string> };

const trade = new Trade(new Client({ url: process.env.INDENTURE_URL, apiKey: process.env.INDENTURE_KEY }));
const overdue = trade.invoicesRecords({
  where: [["state", "eq", "accepted"], ["due", "lt", new Date()]],
  order: ["due"],
});

let count = 0;
for await (const { key, value } of overdue) {
  console.log(`${key}: ${value.buyer} has owed ${value.payee} ${value.amount} EUR since ${value.due}`);
  count++;
}
console.log(`${count} overdue`);
