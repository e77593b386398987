import { contract } from "./contract.js";
import { main } from "./indenture/index.js";

main(contract);
