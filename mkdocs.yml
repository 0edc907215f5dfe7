site_name: lpn
site_description: Latent Program Networks in Equinox, with pluggable search strategies
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy]

nav:
  - Start here: index.md
  - Tutorials:
      - Fill a table: text.md
      - Solve your files: solving.md
      - Search a function of your own: functions.md
      - Tasks with a reward: rewards.md
      - Write and compare an optimizer: writing-strategies.md
      - Bring your own data: your-data.md
      - Change the loss and the posterior: own-loss.md
      - Search inside your own training loop: own-loop.md
  - Reference:
      - Concepts: concepts.md
      - Latents: latents.md
      - Choosing a strategy: strategies.md
      - The benchmark suite: suite.md
      - Evaluating and tuning: tuning.md
      - Domains and kinds of model: domains.md
      - Training: training.md
      - Speed, GPU and TPU: scaling.md
      - File formats and limits: files.md
      - Bundled models: models.md
      - The text model: text-model.md
      - The rules model: rules.md
      - The paper's experiments: experiments.md
      - The paper's claims: results.md
      - Architecture: architecture.md
      - API reference: api.md
      - Changelog: changelog.md

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src, strategies]
          options:
            heading_level: 2
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_submodules: false

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
