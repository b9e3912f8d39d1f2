package lane

import "io/fs"

func isOwnFile(info fs.FileInfo) bool { return info.Mode().IsRegular() }
