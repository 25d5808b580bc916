// Does for `opencode run` on version 2 what its terminal interface does: it runs a typed `/name`.

/** A server's tools are listed a moment after it has connected. One that has none by this time has none at all. */
const LISTING_MS = 10_000;

/**
 * The first request would otherwise go out before the servers' tools are known.
 * @type {(context: any) => Promise<void>}
 */
async function awaitServers(context) {
  for (let deadline = Date.now() + LISTING_MS; Date.now() < deadline; ) {
    /** @type {{name: string, status: {status: string}}[]} */
    const servers = (await context.mcp.list()).data;
    /** @type {{id: string}[]} */
    const tools = await context.tool.list();
    const isListed = (/** @type {string} */ server) => tools.some(({ id }) => id.startsWith(`${server.replace(/[^\w-]/g, "_")}_`));
    if (servers.some(({ status }) => status.status === "pending")) deadline = Date.now() + LISTING_MS;
    else if (servers.every(({ name, status }) => status.status !== "connected" || isListed(name))) return;
    await new Promise((done) => setTimeout(done, 20));
  }
}

export default {
  id: "arcus-typist",
  async setup(/** @type {any} */ context) {
    /** @type {Promise<void> | undefined} */
    let ready;
    await context.session.hook("prompt", async (/** @type {any} */ { sessionID, prompt }) => {
      await (ready ??= awaitServers(context));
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
