import { filesOf } from "./files.js";

for (const path of filesOf("others")) await import(`../${path}`);
