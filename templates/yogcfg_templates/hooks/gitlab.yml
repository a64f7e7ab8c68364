yogcfg-drift:
  stage: @STAGE@
  image: python:3.13
  needs: []
  rules:
    - if: $CI_MERGE_REQUEST_TARGET_BRANCH_NAME =~ @BRANCHES@
    - if: $CI_COMMIT_BRANCH =~ @BRANCHES@
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  variables: @VARIABLES@
  before_script:
    - |
      @INSTALL@
  script:
    - |
      @FETCH@
    - |
      @CHECK@
