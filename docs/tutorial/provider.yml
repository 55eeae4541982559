# A synthetic provider configuration: one model on vLLM for every slot.
simple:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
simple_json:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
  json: true
primary_agent:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
assistant:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
generator:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
refiner:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
adviser:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
reflector:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
searcher:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
enricher:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
coder:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
installer:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
pentester:
  model: "Qwen/Qwen3-32B"
  max_tokens: 8192
