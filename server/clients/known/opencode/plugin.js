// reasoning-journal's hooks for OpenCode. `journal setup` writes this file, and overwrites changes.
import { execFile } from "node:child_process";

const COMMAND = [];
// A hook gives up by itself long before. This is for a Python that never starts.
const TIMEOUT_MS = 10_000;
const WATCHED_TOOLS =
  /^(read|edit|multiedit|write|apply_patch|bash)$|_(set_reasoning_budget|search_learnings|remember)$/;

export const Journal = async ({ client, directory }) => {
  let providers = {};
  // By a session's id: for a subagent's, the session at the top, and for any other its own id.
  const tops = new Map();
  const briefed = new Set();
  // OpenCode does not wait for an event's handler, so the next hook waits for this.
  let unfinished = Promise.resolve();

  async function topOf(id) {
    if (!tops.has(id)) {
      const session = await client.session.get({ path: { id } }).catch(() => undefined);
      const parent = session?.data?.parentID;
      tops.set(id, parent ? await topOf(parent) : id);
    }
    return tops.get(id);
  }

  // The hook's text for the agent. It never fails, since an error here would fail the agent's turn.
  async function hook(event, id, fields = {}, variables = {}) {
    try {
      const top = await topOf(id);
      const payload = { cwd: directory, session_id: top, agent_id: top === id ? "" : id, ...fields };
      const printed = await new Promise((resolve) => {
        const options = { timeout: TIMEOUT_MS, env: { ...process.env, ...variables }, windowsHide: true };
        const child = execFile(COMMAND[0], [...COMMAND.slice(1), event], options, (_, out) => resolve(out));
        child.stdin.on("error", () => {}).end(JSON.stringify(payload));
      });
      const answer = JSON.parse(printed || "{}");
      if (answer.systemMessage) {
        const body = { message: answer.systemMessage, variant: "info", duration: 20_000 };
        client.tui.showToast({ body }).catch(() => {});
      }
      return answer.context ?? "";
    } catch {
      return "";
    }
  }

  // OpenCode has no event for a session's start that can add text, so its first message stands in.
  async function briefing(id, model) {
    await unfinished;
    if (briefed.has(id)) return "";
    briefed.add(id);
    if ((await topOf(id)) !== id) return hook("subagent-start", id);
    const { api, options } = providers[model?.providerID] ?? {};
    const provider = { id: model?.providerID, api, options: { baseURL: options?.baseURL } };
    return hook("session-start", id, {}, { REASONING_OPENCODE_PROVIDER: JSON.stringify(provider) });
  }

  const joined = (...texts) => texts.filter(Boolean).join("\n\n");
  const isPrompt = (part) => part.type === "text" && !part.synthetic;

  return {
    async config(config) {
      providers = config.provider ?? {};
    },

    // A command's template is saved as if it had been typed. This notes what really was.
    async "command.execute.before"({ command, arguments: given }, { parts }) {
      for (const part of parts.filter(isPrompt)) {
        part.metadata = { ...part.metadata, journal_typed: `/${command} ${given}` };
      }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      let text = await briefing(sessionID, message.model);
      if (tops.get(sessionID) === sessionID) {
        const prompt = parts.filter(isPrompt).map((part) => part.text).join("\n");
        text = joined(text, await hook("prompt", sessionID, { prompt }));
      }
      if (text && parts.length) {
        const id = `${parts.at(-1).id}j`; // Parts are ordered by their ids.
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!result || !WATCHED_TOOLS.test(tool)) return;
      const { exit, diff, exists } = result.metadata ?? {};
      const { output, content, isError } = result;
      const response = { output, content, isError, exit_code: exit, diff, exists };
      const call = { tool_name: tool, tool_input: args, tool_response: response };
      const text = joined(await briefing(sessionID), await hook("tool", sessionID, call));
      if (text && Array.isArray(content)) content.push({ type: "text", text });
      else if (text) result.output = joined(output, text);
    },

    async event({ event }) {
      const id = event.properties?.sessionID;
      if (event.type === "session.compacted") {
        briefed.delete(id);
        unfinished = unfinished.then(() => hook("compact", id));
      } else if (event.type === "session.idle" && tops.get(id) === id) {
        unfinished = unfinished.then(() => hook("stop", id));
      }
    },

    async dispose() {
      await unfinished;
      const sessions = [...tops].filter(([id, top]) => id === top);
      await Promise.all(sessions.map(([id]) => hook("session-end", id)));
    },
  };
};
