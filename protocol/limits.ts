const MIB = 1024 * 1024;

export const LIMITS = {
  idBytes: 200,
  skillMarkdownBytes: MIB,
  fileBytes: 25 * MIB,
  skillFiles: 2000,
  skillBytes: 100 * MIB,
  messageBytes: 10 * MIB,
  /** Real clients cut longer tool results without saying so. */
  resultChars: 32_000,
  instructionChars: 2000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} bytes`;
  return bytes < MIB ? `${Math.round(bytes / 1024)} KiB` : `${Number((bytes / MIB).toFixed(1))} MiB`;
}
