// Loaded before a Node server, to write down the reason for each piece of work that it aborts.
import { appendFileSync } from "node:fs";

const abort = AbortController.prototype.abort;
AbortController.prototype.abort = function (reason) {
  appendFileSync("aborts", `${reason}\n`);
  abort.call(this, reason);
};
