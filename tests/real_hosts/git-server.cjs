// Serves the repositories in a folder over HTTP on loopback. It speaks git's own protocol, since hosts clone shallowly.
const { spawn } = require("node:child_process");
const { createServer } = require("node:http");

const [folder, port] = process.argv.slice(2);

createServer((request, response) => {
  const { pathname, search } = new URL(request.url, "http://127.0.0.1");
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: folder,
    GIT_HTTP_EXPORT_ALL: "1",
    GIT_PROTOCOL: request.headers["git-protocol"] ?? "",
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers["content-type"] ?? "",
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
  };
  const git = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "inherit"] });
  const chunks = [];
  request.pipe(git.stdin);
  git.stdout.on("data", (chunk) => chunks.push(chunk));
  git.on("close", () => {
    const reply = Buffer.concat(chunks);
    const end = reply.indexOf("\r\n\r\n");
    const lines = reply.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers).end(reply.subarray(end + 4));
  });
}).listen(Number(port), "127.0.0.1", () => console.log("listening"));
