# The manual as a site. `nox -s docs` gathers its pages in docs_dir, then builds it.
site_name: meshkit
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
strict: true

validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

theme:
  name: readthedocs
  highlightjs: false

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core, adapters]
          options:
            filters: ["!^_"]
            members: true
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - README.md
  - docs/words.md
  - Run one agent:
      - docs/cli.md
      - docs/embedding.md
      - docs/events.md
      - docs/own-tools.md
      - docs/spending.md
      - docs/changes.md
  - Confine it:
      - docs/sandbox.md
      - docs/network.md
  - Providers:
      - docs/providers.md
      - docs/providers/claude-code.md
      - docs/providers/codex.md
      - docs/providers/pi.md
      - docs/providers/gemini.md
      - docs/providers/opencode.md
      - docs/providers/qwen.md
      - docs/providers/copilot.md
      - docs/providers/cline.md
      - docs/providers/acp.md
      - docs/providers/acp-vendors.md
      - docs/providers/terminal.md
      - docs/providers/demo.md
  - Add a provider:
      - docs/adapter-tutorial.md
      - docs/adapter-shapes.md
      - docs/hooks.md
      - docs/conformance.md
      - docs/conformance-rules.md
      - docs/scripted-model.md
  - Run a team:
      - docs/team-tutorial.md
      - docs/teams.md
      - docs/team-commands.md
      - docs/checkouts.md
      - docs/console.md
      - docs/agent-tools.md
  - Govern it:
      - docs/launching.md
      - docs/governance.md
      - docs/work.md
      - docs/budgets.md
      - docs/audit.md
  - Build on the host:
      - docs/host.md
      - docs/http.md
      - docs/client.md
      - docs/plugins.md
      - docs/plugins/acp.md
      - docs/plugins/kanban.md
      - docs/plugins/webhook.md
      - docs/hosting.md
  - Operate it:
      - docs/deployment.md
      - docs/operations.md
      - docs/several-hosts.md
      - docs/performance.md
  - API reference:
      - docs/reference/meshkit.md
      - docs/reference/client.md
      - docs/reference/testing.md
      - docs/reference/hosting.md
      - docs/reference/wire.md
      - docs/reference/host.md
  - Change meshkit:
      - docs/architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
