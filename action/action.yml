name: Legion worker
description: Claims one job from a Legion App, runs its agent, and hands back the result and the changed files.

inputs:
  job:
    description: The id of the job to claim.
    required: true
  app-url:
    description: The public URL of the App.
    required: true
  github-token:
    description: Reads the repository. It is used for one fetch, and is never written to disk.
    default: ${{ github.token }}
  setup-secrets:
    description: The secrets that only `setup` sees, as a JSON object or as NAME=value lines.
  anthropic-api-key:
    description: The key for Anthropic's models.
  openai-api-key:
    description: The key for OpenAI's models.
  gemini-api-key:
    description: The key for Google's models.
  gateway-api-key:
    description: The key for agents that have a `base_url`.
  openrouter-api-key:
    description: The key for OpenRouter.
  bedrock-api-key:
    description: An Amazon Bedrock API key, in place of federation.
  vertex-access-token:
    description: A Google Cloud access token, in place of federation.
  foundry-api-key:
    description: The key of a Microsoft Foundry resource, in place of federation.
  azure-openai-api-key:
    description: The key of an Azure OpenAI resource, in place of federation.

runs:
  using: node24
  main: launch.js
