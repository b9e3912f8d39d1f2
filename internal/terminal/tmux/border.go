package tmux

// borderFormat shows each pane's label.
const borderFormat = " #{?pane_active,#[bold],}#{" + labelOption + "}#[default] "
