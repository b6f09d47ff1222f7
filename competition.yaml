# The competition, in CodaLab's format. `layscore bundle` builds both platforms' uploads from this
# file and from the protocol.yaml in each phase's references, which gives the leaderboard's columns.
title: Lay Summarisation of Biomedical Research Articles
description: Summarise a biomedical research article for readers who are not experts.
image: competition/logo.png
# A placeholder: `make image` builds the real one. It must be public, with no _ or @ in its name.
competition_docker_image: registry.example.org/layscore:1.0
end_date: "2030-06-01 23:59:00"  # dates are in UTC, unless they end in an offset such as -12:00
has_registration: true  # an organiser approves each entrant
force_submission_to_leaderboard: true  # an entrant's last submission counts
allow_public_submissions: false
enable_detailed_results: true
enable_forum: true

html:
  overview: competition/overview.html
  evaluation: competition/evaluation.html
  data: competition/data.html
  terms: competition/terms.html

# A phase runs until the next one starts. `layscore prepare` writes its two data folders.
phases:
  1:
    phasenumber: 1
    label: Validation
    description: Practise on articles whose references are public.
    color: green
    start_date: "2030-03-01 00:00:00"
    max_submissions: 100
    max_submissions_per_day: 5
    execution_time_limit: 3600  # seconds
    # gpu: true  # fail at once on a worker whose GPU cannot be used
    reference_data: reference_data/sample/validation
    public_data: reference_data/sample/validation
  2:
    phasenumber: 2
    label: Test
    description: The official evaluation, on articles whose references are hidden.
    color: blue
    start_date: "2030-05-01 00:00:00"
    max_submissions: 3
    max_submissions_per_day: 3
    execution_time_limit: 3600
    reference_data: reference_data/sample/test
    public_data: reference_data/sample/test-public
