package lane

import "io/fs"

func owned(info fs.FileInfo) bool { return info.Mode().IsRegular() }
