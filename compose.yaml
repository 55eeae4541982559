# Chaintune on PentAGI's network. docs/streaming.md has the steps.
name: chaintune

services:
  chaintune:
    build: .
    init: true
    restart: unless-stopped
    environment:
      CHAINTUNE_STREAM_URL: http://chaintune:8000
    ports:
      - 127.0.0.1:${CHAINTUNE_PORT:-8000}:8000
    volumes:
      - data:/data
    networks:
      - pentagi

volumes:
  data:

networks:
  pentagi:
    name: ${PENTAGI_NETWORK:-pentagi-network}
    external: true
