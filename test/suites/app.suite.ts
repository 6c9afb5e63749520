import { filesOf } from "./files.js";

for (const path of filesOf("app")) await import(`../${path}`);
