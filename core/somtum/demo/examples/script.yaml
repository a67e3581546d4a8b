# The sessions beside this file were written as examples. Their token counts are made up.
# In every file, $project stands for the example project, and $day_N for the date N days ago.
folders:
  CLAUDE_CONFIG_DIR: claude
  CODEX_HOME: codex
  GPTME_LOGS_HOME: gptme
agent: claude-code
prompts:
  - The webhook signature check fails again, any idea why?
  - Should I use npm or pnpm to add a date library?
  - Write a haiku about autumn
