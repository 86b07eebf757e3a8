/** The files of a Model2Vec model. `values` is a typed array of `dtype`, with a row for each token. */
export function staticModelFiles(tokens, values, dtype = 'F32') {
  const data = Buffer.from(values.buffer);
  const shape = [tokens.length, values.length / tokens.length];
  const header = Buffer.from(JSON.stringify({ embeddings: { dtype, shape, data_offsets: [0, data.length] } }));
  const vocab = Object.fromEntries(tokens.map((token, id) => [token, id]));
  return {
    'config.json': JSON.stringify({ model_type: 'model2vec', normalize: true }),
    'model.safetensors': Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer), header, data]),
    'tokenizer.json': JSON.stringify({
      added_tokens: [],
      normalizer: { type: 'BertNormalizer', lowercase: true },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: null,
      decoder: null,
      model: { type: 'WordPiece', unk_token: '[UNK]', continuing_subword_prefix: '##', vocab },
    }),
  };
}
