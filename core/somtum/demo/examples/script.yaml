# The sessions beside this file were written as examples. Their token counts are made up.
# In every file, $project stands for the example project, $day_N for the date N days ago, and $long_log for a large file.
folders:
  CLAUDE_CONFIG_DIR: claude
  CODEX_HOME: codex
  GPTME_LOGS_HOME: gptme
steps:
  - heading: Somtum learns from five past sessions in Claude Code, Codex and gptme
    commands: [[backfill, -y], [list]]
  - heading: Rules that you gave Claude Code reach Codex, without your asking
    agent: codex
    scene: |-
      Yesterday, in Claude Code, you said: No. Never use floats for money: store amounts as integer cents.
      Today, in a new Codex session, you say: Add a shipping fee
    events:
      - {hook_event_name: SessionStart, source: startup}
      - {hook_event_name: UserPromptSubmit, prompt: Add a shipping fee}
  - heading: An error brings its fix
    agent: claude-code
    scene: "Claude Code runs pnpm test, which fails: connect ECONNREFUSED 127.0.0.1:5433"
    events:
      - hook_event_name: PostToolUseFailure
        tool_name: Bash
        tool_use_id: toolu_demo
        tool_input: {command: pnpm test}
        error: "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5433"
  - heading: Any agent can take over where the last session stopped
    commands: [[handoff]]
  - heading: Past sessions can be searched, also for what never became a memory
    commands: [[history, search, "why did payment webhooks fail?", -k, "1"]]
  - heading: You can see why the sessions cost what they did, and what to change
    commands: [[usage, --why]]
