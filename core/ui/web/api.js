// Calls the program. The address of the page holds the token, so a relative one has it too.

/**
 * The answer is lines of JSON: any number with progress, then one with the outcome.
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Calls[Name]["request"]} request
 * @param {{signal?: AbortSignal, progress?: (progress: Calls[Name]["progress"]) => void}} options
 * @returns {Promise<Reply<Calls[Name]["result"]>>}
 */
export async function call(name, request, { signal, progress } = {}) {
  try {
    const response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
      signal,
    });
    if (!response.ok || !response.body) return failure(await response.text());
    for await (const line of linesOf(response.body)) {
      const message = JSON.parse(line);
      if (!("progress" in message)) return message;
      progress?.(message.progress);
    }
  } catch (error) {
    if (signal?.aborted) return { command: "", cancelled: true };
    console.debug(error);
  }
  return failure("mcpipe does not answer", "Run `mcpipe ui` again, and open the address that it prints.");
}

/**
 * @param {string} summary
 * @param {string} [remedy]
 * @returns {Reply<never>}
 */
function failure(summary, remedy) {
  return { command: "", error: [{ severity: "error", summary, remedy }] };
}

/** @param {ReadableStream<Uint8Array<ArrayBuffer>>} body */
async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
}
