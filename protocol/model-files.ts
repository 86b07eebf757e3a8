/** What a Model2Vec model's folder holds. The CLI downloads these and the daemon reads them. */
export const MODEL_FILES = {
  config: 'config.json',
  tokenizer: 'tokenizer.json',
  tensors: 'model.safetensors',
} as const;
