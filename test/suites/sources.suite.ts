import { filesOf } from "./files.js";

for (const path of filesOf("sources")) await import(`../${path}`);
