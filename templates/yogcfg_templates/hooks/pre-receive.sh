updates=$(cat) || exit 2
# Some gits have SIGPIPE ignored, and printf then complains if its reader has no need of the input.
say_updates() { printf '%s\n' "$updates" 2>/dev/null; }
# A push from this machine brings its environment along, and must not choose the policy.
say_updates | YOGCFG_POLICY='' "$program" @ARGUMENTS@ || exit
say_updates | run_kept "$@"
