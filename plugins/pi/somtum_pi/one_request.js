/** Loaded only for Somtum's own calls. pi has no flag that caps an answer, or the number of requests. */
export default (pi) => {
  const maxTokens = Number(process.env.SOMTUM_MAX_OUTPUT);
  let characters = 0;

  pi.on("session_start", (_, { model }) => pi.setModel({ ...model, maxTokens: Math.min(maxTokens, model.maxTokens) }));

  // Some providers take no cap. Few tokens have more than six characters, so this cuts no answer that has one.
  pi.on("message_update", ({ assistantMessageEvent: { delta = "" } }, ctx) => {
    if ((characters += delta.length) > 6 * maxTokens) ctx.abort();
  });

  pi.on("turn_end", (_, ctx) => ctx.abort());
};
