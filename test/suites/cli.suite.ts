import { filesOf } from "./files.js";

for (const path of filesOf("cli")) await import(`../${path}`);
