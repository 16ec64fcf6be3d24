# Runs one Legion job. A repository calls this from its .github/workflows/legion.yml.
# There is no concurrency group: GitHub cancels runs that wait in one, and the App does the queueing.
name: Legion worker

on:
  workflow_call:
    inputs:
      job:
        description: The id of the job to claim from the App
        type: string
        required: true
      runner:
        description: The label of the runner to work on
        type: string
        default: ubuntu-latest
      app-url:
        description: The public URL of the App
        type: string
        required: true
    secrets:
      ANTHROPIC_API_KEY:
        description: The key for Anthropic's models
        required: false
      OPENAI_API_KEY:
        description: The key for OpenAI's models
        required: false
      GEMINI_API_KEY:
        description: The key for Google's models
        required: false
      GATEWAY_API_KEY:
        description: The key for agents that have a base_url
        required: false
      OPENROUTER_API_KEY:
        description: The key for OpenRouter
        required: false
      BEDROCK_API_KEY:
        description: An Amazon Bedrock API key, in place of federation
        required: false
      VERTEX_ACCESS_TOKEN:
        description: A Google Cloud access token, in place of federation
        required: false
      FOUNDRY_API_KEY:
        description: The key of a Microsoft Foundry resource, in place of federation
        required: false
      AZURE_OPENAI_API_KEY:
        description: The key of an Azure OpenAI resource, in place of federation
        required: false
      SETUP_SECRETS:
        description: The secrets that only setup sees, as a JSON object or as NAME=value lines
        required: false

permissions: {}

jobs:
  work:
    name: work
    if: ${{ !startsWith(inputs.job, 'fork-') }}
    runs-on: ${{ inputs.runner || 'ubuntu-latest' }}
    # The default branch's CI would trust a cache that an agent had written.
    cache-mode: none
    permissions:
      contents: read # to fetch the code; only the App writes
      id-token: write # to prove to the App, and to a model provider, which run this is
    steps:
      # Ubuntu denies the user namespaces that confinement and Chrome's sandbox need. Only a throw-away machine is changed.
      - name: Allow user namespaces
        if: runner.environment == 'github-hosted' && runner.os == 'Linux' && !env.ACT
        continue-on-error: true
        run: sudo --non-interactive sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      # `$/` is the repository and commit that this file came from, so a fork or a pinned release runs its own action.
      - name: Work on the job
        uses: $/action
        with:
          job: ${{ inputs.job }}
          app-url: ${{ inputs.app-url }}
          github-token: ${{ github.token }}
          setup-secrets: ${{ secrets.SETUP_SECRETS }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          gemini-api-key: ${{ secrets.GEMINI_API_KEY }}
          gateway-api-key: ${{ secrets.GATEWAY_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          bedrock-api-key: ${{ secrets.BEDROCK_API_KEY }}
          vertex-access-token: ${{ secrets.VERTEX_ACCESS_TOKEN }}
          foundry-api-key: ${{ secrets.FOUNDRY_API_KEY }}
          azure-openai-api-key: ${{ secrets.AZURE_OPENAI_API_KEY }}

  # The same for a fork's tests. A runner is sent only the secrets that its job names, and this one names none.
  fork:
    name: fork
    if: startsWith(inputs.job, 'fork-')
    runs-on: ${{ inputs.runner || 'ubuntu-latest' }}
    cache-mode: none
    permissions:
      contents: read # to fetch the code; only the App writes
      id-token: write # to prove to the App which run this is
    steps:
      - name: Allow user namespaces
        if: runner.environment == 'github-hosted' && runner.os == 'Linux' && !env.ACT
        continue-on-error: true
        run: sudo --non-interactive sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Work on the job
        uses: $/action
        with:
          job: ${{ inputs.job }}
          app-url: ${{ inputs.app-url }}
          github-token: ${{ github.token }}
