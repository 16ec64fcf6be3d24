# One script plays both agents. Their families differ, as a review must come from another family than the code.
agents:
  scripted-author: { cli: command, run: ./agents/agent.mjs, family: scripted-a }
  scripted-reviewer: { cli: command, run: ./agents/agent.mjs, family: scripted-b }
roles:
  default: scripted-author
  reviewers:
    - { agent: scripted-reviewer, focus: general }
