# Legion, with one of two ways to an HTTPS address. docs/tutorial.md goes through both.
name: legion

services:
  legion:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["data:/data"]
    env_file:
      - path: .env
        required: false
    # The ports and the volume depend on these, so .env may not change them.
    environment:
      HOST: 0.0.0.0
      PORT: "3000"
      LEGION_DATA_DIR: /data

  # On a server: Caddy gets and renews a certificate for the name in LEGION_PUBLIC_URL.
  proxy:
    profiles: [server]
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${LEGION_PUBLIC_URL:-https://localhost}", --to, "legion:3000"]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]

  # On a laptop: a Cloudflare quick tunnel, which has a new address at each start.
  tunnel:
    profiles: [laptop]
    image: cloudflare/cloudflared
    command: [tunnel, --url, "http://legion:3000"]

volumes:
  data:
  certificates:
