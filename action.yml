name: kn-usher check
description: Reports what a cluster would deny or warn of in Knative manifests, kustomizations and charts, as annotations on the pull request
branding: {icon: check-circle, color: blue}

inputs:
  paths:
    description: Files and folders to check, one on each line
    default: .
  flags:
    description: More flags for the command, separated by spaces, such as --deny-warnings
    default: ""
  plan-since:
    description: A Git revision. With it, `kn-usher plan` runs instead, and says in the job's summary what the change since then will do
    default: ""
  strict:
    description: Whether to fail when nothing was checked, or when a kustomization or a chart was not built
    default: "true"
  version:
    description: The release to download, such as 0.2.0. By default, the one that this action belongs to
    default: ""

runs:
  using: composite
  steps:
    - name: Install kn-usher
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository || github.repository }}
        VERSION: ${{ inputs.version }}
      run: |
        version=${VERSION:-$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml" | head -n 1)}
        case $RUNNER_OS-$RUNNER_ARCH in
          Linux-X64) target=x86_64-unknown-linux-gnu ;;
          Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
          macOS-X64) target=x86_64-apple-darwin ;;
          macOS-ARM64) target=aarch64-apple-darwin ;;
          Windows-X64) target=x86_64-pc-windows-msvc ;;
          *) echo "::error::kn-usher has no binary for $RUNNER_OS on $RUNNER_ARCH"; exit 2 ;;
        esac
        archive=kn-usher-$target.tar.gz
        release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v${version#v}
        mkdir -p "$RUNNER_TEMP/kn-usher"
        cd "$RUNNER_TEMP/kn-usher"
        curl --fail --silent --show-error --location --retry 3 --remote-name-all "$release/$archive" "$release/SHA256SUMS"
        if [[ $RUNNER_OS == macOS ]]; then sha256sum() { shasum -a 256 "$@"; }; fi
        grep " $archive\$" SHA256SUMS | sha256sum --check -
        tar -xzf "$archive"
        echo "$RUNNER_TEMP/kn-usher" >>"$GITHUB_PATH"
    - name: Check the manifests
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        FLAGS: ${{ inputs.flags }}
        STRICT: ${{ inputs.strict }}
        SINCE: ${{ inputs.plan-since }}
      run: |
        read -r -a flags <<<"${FLAGS//$'\n'/ }"
        paths=()
        while read -r path; do [[ -z $path ]] || paths+=("$path"); done <<<"$PATHS"
        if [[ -n $SINCE ]]; then
          kn-usher plan --format markdown --since="$SINCE" "${flags[@]}" -- "${paths[@]}" >>"$GITHUB_STEP_SUMMARY"
        else
          if [[ $STRICT == true ]]; then flags+=(--fail-on-empty --fail-on-unbuilt); fi
          kn-usher check --format github "${flags[@]}" -- "${paths[@]}"
        fi
