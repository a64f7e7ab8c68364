# A runner may reuse a clone that another job made.
if [ "$(git config extensions.refStorage)" = reftable ]; then git refs migrate --ref-format=files; fi
git fetch --no-tags --prune origin '+refs/heads/config/*:refs/remotes/origin/config/*'
