/** Each script hands the words up to the cursor back to the CLI, and offers file names if that has nothing. */
export const SCRIPTS: Record<string, string> = {
  bash: `# Add to ~/.bashrc:  eval "$(skillgesture completion bash)"
_skillgesture() {
  local value description
  COMPREPLY=()
  while IFS=$'\\t' read -r value description; do
    COMPREPLY+=("$value")
  done < <(skillgesture completion bash -- "\${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}
complete -o default -F _skillgesture skillgesture
`,
  zsh: `#compdef skillgesture
# Add to ~/.zshrc, after compinit:  eval "$(skillgesture completion zsh)"
_skillgesture() {
  local value description
  local -a found
  skillgesture completion zsh -- "\${(@Q)words[1,CURRENT]}" 2>/dev/null |
    while IFS=$'\\t' read -r value description; do
      found+=("\${value//:/\\\\:}\${description:+:$description}")
    done
  compset -P '--*='
  if (( $#found )); then _describe skillgesture found; else _files; fi
}
if [[ $funcstack[1] == _skillgesture ]]; then _skillgesture "$@"; else compdef _skillgesture skillgesture; fi
`,
  fish: `# Save as ~/.config/fish/completions/skillgesture.fish
function __skillgesture_complete
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l found (skillgesture completion fish -- (commandline -opc) "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' "$flag"$found
    else
        __fish_complete_path "$current"
    end
end
complete -c skillgesture -f -a '(__skillgesture_complete)'
`,
};
