export interface Embedder {
  /** Two embedders with one identity give the same vectors. Never holds a secret. */
  identity: string;
  /** How many texts to give it at once. */
  batchSize: number;
  /** One vector for each text; an empty one where the model can make nothing of the text. */
  embed(texts: string[]): Promise<Float32Array[]>;
  close(): Promise<void>;
}

export function normalise(vector: Float32Array): Float32Array {
  let squares = 0;
  for (const value of vector) squares += value * value;
  const length = Math.sqrt(squares) || 1;
  return vector.map((value) => value / length);
}
