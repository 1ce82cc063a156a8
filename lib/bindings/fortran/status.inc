! The last arguments of every call that can fail. Without `stat`, a failure stops the job.
integer, intent(out), optional :: stat
character(*), intent(inout), optional :: errmsg
