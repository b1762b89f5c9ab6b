// Usage: node acp-editor.mjs VERSION ANSWERS COMMAND...
//
// An editor made of the protocol's own SDK, which checks each message against its schema. It starts
// the command, offers it every capability, and runs one turn. ANSWERS has the names of the options
// to pick for Cordon's questions, with commas between them. "wait" picks none, and "cancel" stops
// the turn. It prints one line for each thing that happens.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";

const [version, answerList, program, ...args] = process.argv.slice(2);
const acp = await import(`@agentclientprotocol/sdk${version === "2" ? "/experimental/v2" : ""}`);
const answers = answerList.split(",");
const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const exited = once(child, "exit");
const cancelled = { outcome: { outcome: "cancelled" } };
const questions = new Set();
let agent;

const select = (option) => ({ outcome: { outcome: "selected", optionId: option.optionId } });

async function requestPermission({ params, signal }) {
	const toolCall = params.toolCall ?? params.subject.toolCall;

	if (!toolCall.title.startsWith("Cordon: ")) {
		console.log("the agent asks");
		return select(params.options.find((option) => option.kind === "allow_once"));
	}
	const answer = answers.shift();

	questions.add(toolCall.toolCallId);
	console.log(toolCall.title);
	if (answer === "cancel") {
		await agent.notify("session/cancel", { sessionId: params.sessionId });
		return cancelled;
	}
	if (answer === "wait") {
		if (!signal.aborted) await once(signal, "abort");
		console.log("withdrawn");
		return cancelled;
	}
	return select(params.options.find((option) => option.name === answer));
}

function update({ params: { update } }) {
	if (update.sessionUpdate === "agent_message_chunk") console.log(update.content.text);
	if (questions.has(update.toolCallId) && update.status !== "pending")
		console.log(`ended: ${update.content[0].content.text.trim()}`);
}

const editor = acp
	.client({ name: "editor" })
	.onRequest("session/request_permission", requestPermission)
	.onNotification("session/update", update);
const offer =
	version === "2"
		? { info: { name: "editor", version: "1" }, capabilities: { auth: { terminal: {} } } }
		: {
				clientCapabilities: {
					fs: { readTextFile: true, writeTextFile: true },
					terminal: true,
					auth: { terminal: true },
				},
			};

if (version === "1")
	editor.onRequest("fs/write_text_file", ({ params }) => {
		writeFileSync(params.path, params.content);
		return {};
	});

const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));

await editor.connectWith(stream, async (context) => {
	agent = context;
	const hello = await agent.request("initialize", { protocolVersion: Number(version), ...offer });

	console.log(`logins: ${hello.authMethods.map((login) => login.id ?? login.methodId)}`);
	const { sessionId } = await agent.request("session/new", { cwd: process.cwd(), mcpServers: [] });
	const end = await agent.request("session/prompt", {
		sessionId,
		prompt: [{ type: "text", text: "go" }],
	});

	console.log(`turn: ${end.stopReason ?? "accepted"}`);
});
child.stdin.end();
console.log(`exit: ${(await exited)[0]}`);
