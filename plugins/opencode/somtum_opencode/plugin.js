export const SomtumPlugin = async ({ directory, client }) => {
  const somtum = new Somtum();
  /** The model of each session that has had a prompt and no end. */
  const open = new Map();
  const payload = (hook, input, more) => ({ hook, directory, ...input, model: open.get(input.sessionID), ...more });

  // The database does not tell typed text from a script's or a template's, and only typed text can be the user's rule.
  function markRelayed(parts) {
    for (const part of parts) if (part.type === "text") part.metadata = { ...part.metadata, somtum: "relayed" };
  }

  function shown(reply) {
    const body = { message: reply.notice, variant: "info" };
    if (reply.notice) shielded(() => client.tui.showToast({ body }))();
    return reply;
  }

  /** OpenCode has no event for a session's end. A new session, or the exit, stands in for it. */
  async function endAll(except) {
    const ending = [...open.keys()].filter((id) => id !== except);
    const ends = ending.map((sessionID) => somtum.ask(payload("end", { sessionID })));
    for (const id of ending) open.delete(id);
    await Promise.all(ends);
  }

  const before = shielded(async (input, { args }) =>
    shown(await somtum.before(input.callID, payload("before", input, { args }))),
  );

  return {
    config: shielded(async (config) => {
      const server = await somtum.server();
      if (server) (config.mcp ??= {}).somtum ??= { type: "local", command: server.command, environment: server.env };
    }),

    event: shielded(async ({ event }) => {
      if (event.type === "session.created" && !event.properties.info.parentID) await endAll(event.properties.info.id);
    }),

    "command.execute.before": shielded((_, { parts }) => markRelayed(parts)),

    "chat.message": shielded(async ({ sessionID }, { message, parts }) => {
      if (process.argv.includes("run")) markRelayed(parts);
      const model = `${message.model.providerID}/${message.model.modelID}`;
      if (open.get(sessionID) !== model) {
        open.set(sessionID, model);
        await somtum.ask(payload("start", { sessionID }));
      }
      const texts = parts.filter((part) => part.type === "text");
      const { context } = shown(await somtum.ask(payload("prompt", { sessionID, callID: message.id, texts })));
      const id = `${parts.map((part) => part.id).sort().at(-1)}z`; // Parts are sorted by their ids.
      if (context) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text: context });
    }),

    "tool.execute.before": async (input, output) => {
      const reply = input.tool === "read" && (await before(input, output));
      if (reply?.replacement) throw new Error(reply.replacement); // The model gets it in place of the file.
    },

    "tool.execute.after": shielded(async (input, output) => {
      if (typeof output.output !== "string") return; // An MCP server's result.
      const result = { output: output.output, exit: output.metadata?.exit };
      const { context } = shown(await somtum.after(input.callID, payload("after", input, result)));
      output.output = joined(output.output, context);
    }),

    "experimental.session.compacting": shielded((input) => somtum.ask(payload("compacting", input))),

    dispose: shielded(async () => {
      await endAll();
      somtum.close();
    }),
  };
};
