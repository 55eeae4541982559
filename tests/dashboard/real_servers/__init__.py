"""Against a real llama.cpp and a real Ollama. They skip until `make model-servers` has run."""
