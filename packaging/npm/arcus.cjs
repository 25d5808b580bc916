#!/usr/bin/env node
// Starts the binary in the optional package that npm has chosen for this system.

const { spawn } = require("node:child_process");

/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** @type {(message: string) => never} */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function findProgram() {
  // Windows on ARM runs the x64 binary.
  const isWindows = process.platform === "win32";
  const name = `@arcus-compiler/${process.platform}-${isWindows ? "x64" : process.arch}`;
  try {
    return require.resolve(`${name}/${isWindows ? "arcus.exe" : "arcus"}`);
  } catch {
    return fail(
      `the package ${name} is missing, which holds the program.\n` +
        "Install again without `--omit=optional`, and without a node_modules folder or lock file that lacks it.\n" +
        "There are packages for Linux, macOS and Windows on x64 and arm64. Elsewhere, compile arcus with Rust.",
    );
  }
}

const program = findProgram();
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
// `build --watch` and `verify` have to hear of a signal, to stop and to clean up. On Windows the console tells them.
for (const signal of SIGNALS) process.on(signal, () => process.platform === "win32" || child.kill(signal));
child.on("error", (error) => fail(`cannot start ${program}: ${error.message}`));
child.on("exit", (status, signal) => {
  process.exitCode = status ?? 2;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
