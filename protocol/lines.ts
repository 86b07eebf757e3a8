const NEWLINE = 10;
const EDGE_BYTES = 512;

export interface LineSink {
  /** One whole line, with its newline. It may be a view of the chunk, and lasts only as long as that does. */
  line(bytes: Buffer): void;
  /** A line past the limit was dropped; only its two ends were kept. */
  oversized(head: string, tail: string): void;
}

/** Splits a byte stream into lines, and never holds more than `maxBytes` of one. */
export function lineReader(maxBytes: number, sink: LineSink): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let length = 0;
  let droppedHead: string | undefined;

  function hold(part: Buffer): void {
    parts.push(part);
    length += part.length;
    if (length <= maxBytes + 1) return;
    droppedHead ??= Buffer.concat(parts, EDGE_BYTES).toString();
    parts = [Buffer.concat(parts.slice(-EDGE_BYTES)).subarray(-EDGE_BYTES)];
  }

  return (chunk: Buffer): void => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      hold(start === 0 && end + 1 === chunk.length ? chunk : chunk.subarray(start, end + 1));
      const line = parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
      const head = droppedHead;
      [parts, length, droppedHead, start] = [[], 0, undefined, end + 1];
      if (head === undefined) sink.line(line);
      else sink.oversized(head, line.toString());
      if (start === chunk.length) return;
    }
    hold(Buffer.from(chunk.subarray(start)));
  };
}
