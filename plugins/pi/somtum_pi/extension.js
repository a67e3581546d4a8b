import { createHash } from "node:crypto";

export default shielded(async (pi) => {
  const somtum = new Somtum();
  const on = (name, handler) => pi.on(name, shielded(handler));
  const send = (type) => async (_, ctx) => void (await somtum.ask(payload({ type }, ctx)));

  function payload(event, { cwd, model, modelRegistry, sessionManager: session }) {
    const [branch, header] = [session.getBranch(), session.getHeader()];
    const compaction = branch.findLast((entry) => entry.type === "compaction");
    const jump = branch.findLast((entry) => entry.customType === "somtum" && entry.data?.keptUntil);
    const ctx = {
      cwd,
      sessionId: session.getSessionId(),
      sessionFile: session.getSessionFile(),
      compaction: compaction?.id,
      compactedAt: compaction?.timestamp,
      rewound: jump && [jump.data.keptUntil, jump.timestamp],
      parentFile: header?.parentSession,
      copiedUntil: header?.parentSession && branch.findLast((entry) => entry.timestamp < header.timestamp)?.timestamp,
      model: model && `${model.provider}/${model.id}`,
      providerFromExtension: Boolean(modelRegistry.getRegisteredProviderConfig?.(model?.provider)?.baseUrl),
    };
    return { event, ctx };
  }

  function shown(reply, ctx) {
    if (reply.notice && ctx.hasUI) ctx.ui.notify(reply.notice, "info");
    return reply;
  }

  for (const type of ["session_start", "model_select", "session_before_compact"]) on(type, send(type));

  on("session_shutdown", async ({ type }, ctx) => {
    await send(type)(null, ctx);
    somtum.close();
  });

  async function forPrompt(prompt, ctx) {
    const { context } = shown(await somtum.ask(payload({ type: "before_agent_start", prompt }, ctx)), ctx);
    return context && { customType: "somtum", content: context, display: false };
  }

  on("input", async ({ text, source, streamingBehavior: queued }, ctx) => {
    // A transcript does not tell typed text from a script's or a template's, and only typed text can be a rule.
    if (ctx.mode === "tui" && source === "interactive") {
      pi.appendEntry("somtum", { typed: createHash("sha256").update(text).digest("hex").slice(0, 12) });
    }
    const message = queued && source !== "extension" && (await forPrompt(text, ctx)); // It starts no run of its own.
    if (message) pi.sendMessage(message, { triggerTurn: false });
  });

  // What Somtum added after the last message that is left stays on the other branch.
  on("session_tree", (_, ctx) => {
    const last = ctx.sessionManager.getBranch().findLast(({ message }) => message && message.role !== "system");
    pi.appendEntry("somtum", { keptUntil: last?.timestamp ?? new Date(0).toISOString() });
  });

  on("before_agent_start", async ({ prompt }, ctx) => {
    const message = await forPrompt(prompt, ctx);
    if (message) return { message };
  });

  on("tool_call", async ({ type, toolName, toolCallId, parentToolCallId, input }, ctx) => {
    if (toolName !== "read") return;
    const event = { type, toolName, toolCallId, parentToolCallId, input };
    const { replacement } = shown(await somtum.before(toolCallId, payload(event, ctx)), ctx);
    if (replacement) return { block: true, reason: replacement };
  });

  on("tool_result", async ({ content, structuredContent, details, ...rest }, ctx) => {
    const event = { ...rest, content: content.filter((part) => part.type === "text"), saved: details?.fullOutputPath };
    const { context, replacement } = shown(await somtum.after(event.toolCallId, payload(event, ctx)), ctx);
    const part = (text) => (text ? [{ type: "text", text }] : []);
    if (!context && !replacement) return;
    return { content: [...(replacement ? part(replacement) : content), ...part(context)], structuredContent };
  });

  pi.registerCommand("somtum", {
    description: "Show or change what Somtum remembers",
    handler: shielded(async (prompt, ctx) => {
      const reply = await somtum.ask(payload({ type: "command", prompt }, ctx));
      shown(reply.answered ? reply : { notice: "Somtum does not answer. Run: somtum doctor" }, ctx);
    }),
  });

  const server = await somtum.server();
  if (server) {
    const [command, ...args] = server.command;
    pi.registerMcpServer("somtum", { command, args, env: server.env, exposure: "direct" });
  }
});
