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

  function finishHeldLine(last: Buffer): void {
    hold(last);
    const [line, head] = [Buffer.concat(parts), droppedHead];
    [parts, length, droppedHead] = [[], 0, undefined];
    if (head === undefined) sink.line(line);
    else sink.oversized(head, line.toString());
  }

  return (chunk: Buffer): void => {
    for (let start = 0, end = 0; start < chunk.length; start = end) {
      end = chunk.indexOf(NEWLINE, start) + 1;
      if (end === 0) {
        hold(Buffer.from(chunk.subarray(start)));
        return;
      }
      const piece = end - start === chunk.length ? chunk : chunk.subarray(start, end);
      if (length === 0 && piece.length <= maxBytes + 1) sink.line(piece);
      else finishHeldLine(piece);
    }
  };
}
