import { filesOf } from "./files.js";

for (const path of filesOf("rules")) await import(`../${path}`);
