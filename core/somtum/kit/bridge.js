import { spawn } from "node:child_process";
import { parse } from "node:path";

/** Milliseconds for one exchange. Somtum itself gives up a little earlier. */
const TIME_LIMIT = 1000 * (Math.min(parseInt(process.env.SOMTUM_HOOK_SECONDS, 10), 9999) || 2);
/** So much more for a child's first answer. */
const START_TIME = 3000;
/** So long without Somtum after it failed, so that it holds up one step and not each. */
const REST = 60000;
/** An editor starts an agent without the shell's variables, so the home is written down. */
const VARIABLES = { SOMTUM_HOME: process.env.SOMTUM_HOME || LAUNCH.home };

/** One `somtum hook AGENT --stream` child. It never throws, and never keeps the agent from exiting. */
class Somtum {
  #child;
  #queue = Promise.resolve();
  #restingUntil = 0;
  #waiting = new Map();

  /** The MCP server to add, if Somtum answers. One that does not would hold up the agent's start. */
  async server() {
    const { answered } = await this.ask({ ping: true });
    return answered && LAUNCH.server && { command: LAUNCH.server, env: VARIABLES };
  }

  /** Resolves to `{answered, context, replacement, notice}`, which is empty if anything is wrong. */
  ask(payload) {
    return (this.#queue = this.#queue.then(() => this.#exchange(payload)).catch(() => ({})));
  }

  /** Before a tool, where no text can be added: it waits for the result. `replacement` denies the call. */
  async before(call, payload) {
    const reply = await this.ask(payload);
    if (reply.replacement) return { ...reply, replacement: joined(reply.replacement, reply.context) };
    if (reply.context) this.#waiting.set(call, reply.context);
    return reply;
  }

  async after(call, payload) {
    const reply = await this.ask(payload);
    const context = joined(this.#waiting.get(call), reply.context);
    this.#waiting.delete(call);
    return { ...reply, context };
  }

  /** The child exits when its input ends. */
  close() {
    this.#child?.stdin.end();
    this.#child = undefined;
  }

  async #exchange(payload) {
    if (Date.now() < this.#restingUntil) return {};
    const line = `${JSON.stringify(payload)}\n`;
    const limit = this.#child ? TIME_LIMIT : TIME_LIMIT + START_TIME;
    let timer;
    try {
      const child = (this.#child ??= this.#start());
      const reply = JSON.parse(
        await new Promise((resolve) => {
          child.answer = resolve;
          timer = setTimeout(() => setImmediate(resolve), limit); // A busy agent first reads what has come.
          child.stdin.write(line);
        }),
      );
      const own = reply.hookSpecificOutput ?? {};
      const replacement = own.permissionDecisionReason ?? own.updatedToolOutput?.stdout;
      return { answered: true, context: own.additionalContext, replacement, notice: reply.systemMessage };
    } catch {
      this.#restingUntil = Date.now() + REST;
      this.#child?.kill("SIGKILL");
      this.close();
      return {};
    } finally {
      clearTimeout(timer);
    }
  }

  #start() {
    const [program, ...args] = LAUNCH.hook;
    const child = spawn(program, args, {
      env: { ...process.env, ...VARIABLES },
      cwd: parse(program).root || undefined,
      stdio: ["pipe", "pipe", "ignore"],
      detached: process.platform !== "win32", // Ctrl-C and a hang-up are for the agent, which then sends its last event.
      windowsHide: true,
    });
    const gone = () => {
      if (this.#child === child) this.#child = undefined;
      child.answer?.();
    };
    child.on("error", gone).on("exit", gone);
    child.stdin.on("error", () => child.answer?.());
    let text = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      if (!(text += chunk).endsWith("\n")) return;
      child.answer?.(text);
      text = "";
    });
    for (const handle of [child, child.stdin, child.stdout]) handle.unref?.();
    return child;
  }
}

function joined(...texts) {
  return texts.filter(Boolean).join("\n");
}

/** An error in a handler could block a prompt or a tool. */
function shielded(handler) {
  return async (...given) => {
    try {
      return await handler(...given);
    } catch {
      return undefined;
    }
  };
}
