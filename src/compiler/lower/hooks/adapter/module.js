// The entry for OpenCode, which loads this file as a plugin. Version 1 takes `server`, and version 2 `setup`.

import { fileURLToPath } from "node:url";
import { server } from "./module-1.js";
import { setup } from "./module-2.js";

// One plugin may be installed in two places, and each copy needs an id of its own.
export default { id: fileURLToPath(import.meta.url), server, setup };
