// Does for `opencode run` on version 2 what its terminal interface does: it runs a typed `/name`.

/** @type {(server: any) => boolean} */
const isPending = (server) => server.status.status === "pending";

/** @type {(context: any) => Promise<void>} */
async function awaitServers(context) {
  // The first request would otherwise go out before any server's tools are known.
  while ((await context.mcp.list()).data.some(isPending)) await new Promise((done) => setTimeout(done, 20));
  await context.tool.reload();
}

export default {
  id: "arcus-typist",
  async setup(/** @type {any} */ context) {
    await context.session.hook("prompt", async (/** @type {any} */ { sessionID, prompt }) => {
      await awaitServers(context);
      const [, name, text] = /^\/(\S+) ?(.*)/s.exec(prompt.text) ?? [];
      if (!name) return;
      /** @type {{name: string}[]} */
      const commands = (await context.command.list()).data;
      if (commands.some((command) => command.name === name)) {
        await context.session.command({ sessionID, name, text });
        // A hook cannot withdraw the prompt, so it follows the command's as a word of no meaning.
        prompt.text = "Go.";
      } else {
        prompt.skills = [{ id: name }];
      }
    });
  },
};
