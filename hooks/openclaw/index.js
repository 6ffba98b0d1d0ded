// LongMemo for OpenClaw: recall before each reply, and save the exchange after it. Each sender has their own memory.

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";

const TIMEOUT_MS = 10_000; // OpenClaw stops waiting after 15 s, but would leave the process running.
const MOST_OPEN_TURNS = 1000;

/** The hook's reply, or {} if it is missing, slow or broken. */
function runHook(command, payload) {
  return new Promise((resolve) => {
    const child = execFile(command, ["hook", "openclaw"], { windowsHide: true }, (error, stdout) => {
      clearTimeout(timer);
      try {
        resolve(error ? {} : JSON.parse(stdout));
      } catch {
        resolve({});
      }
    });
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      resolve({});
    }, TIMEOUT_MS);
    child.stdin.on("error", () => {}); // Unheard, a broken pipe would take the gateway down.
    child.stdin.end(JSON.stringify(payload));
  });
}

function textOf(message) {
  const content = message?.content;
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content
    .filter((part) => part?.type === "text")
    .map((part) => part.text)
    .join("\n");
}

/** The assistant's last words since the user last spoke. Anything earlier may have been said to someone else. */
function replyIn(messages) {
  const turn = messages.slice(messages.findLastIndex((message) => message?.role === "user") + 1);
  return turn
    .filter((message) => message?.role === "assistant")
    .map(textOf)
    .findLast((text) => text.trim());
}

/** Whether the main session is for direct chats alone, as it is unless a setting routes groups into it. */
function keepsGroupsApart(config) {
  const sessions = [config?.session, ...(config?.bindings ?? []).map((binding) => binding?.session)];
  return Boolean(config) && !sessions.some((session) => session?.groupScope === "main" || session?.scope === "global");
}

export default {
  id: "longmemo",
  name: "LongMemo",
  register(api) {
    const { command = "longmemo", project } = api.pluginConfig ?? {};
    // The transcript wraps the user's words in an envelope, so they are kept from the turn's start.
    const openTurns = new Map();

    function on(name, handle) {
      api.on(name, async (event, context) => {
        try {
          const sender = context.senderId ?? context.channelContext?.sender?.id;
          if (!String(sender ?? "").trim()) return undefined;
          const who = {
            channel: context.channel ?? context.messageProvider ?? "",
            sender_id: String(sender),
            session_id: context.sessionId ?? context.sessionKey ?? "",
            session_key: context.sessionKey ?? "",
            chat_id: String(context.chatId ?? context.channelContext?.chat?.id ?? ""),
            groups_apart: keepsGroupsApart(api.config),
          };
          const send = (fields) =>
            runHook(command, { hook_event_name: name, cwd: project ?? context.workspaceDir, ...who, ...fields });
          return await handle(event, send, JSON.stringify([who, context.runId]));
        } catch (error) {
          api.logger?.warn?.(`LongMemo skipped ${name}: ${error}`);
          return undefined;
        }
      });
    }

    on("before_prompt_build", async (event, send, key) => {
      // `prompt` may hold other people's messages, so an empty `currentUserMessage` does not fall back to it.
      const prompt = event.currentUserMessage ?? event.prompt;
      if (!prompt) return undefined;
      // A retry builds the prompt again. It gets the same context, which the hook would not give twice.
      if (openTurns.get(key)?.prompt !== prompt) {
        const turn = { prompt, turn_id: event.currentUserMessageId ?? randomUUID() };
        openTurns.set(key, { ...turn, recalled: send(turn) });
      }
      const { recalled } = openTurns.get(key);
      if (openTurns.size > MOST_OPEN_TURNS) openTurns.delete(openTurns.keys().next().value);
      const { prependContext } = await recalled;
      return prependContext ? { prependContext } : undefined;
    });

    on("agent_end", async (event, send, key) => {
      const turn = openTurns.get(key);
      if (!turn || event.success === false) return;
      openTurns.delete(key);
      const reply = replyIn(event.messages);
      if (reply) await send({ prompt: turn.prompt, turn_id: turn.turn_id, reply });
    });
  },
};
