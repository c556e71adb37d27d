"""The rules and features of Vulkan that the table of rules does not judge, by the reason."""

VUIDS = {
    "It is about values that exist only while the shader runs.": """
        10134 10135 10136 10137 10138 10139 10140 10141 10142 10143 10144 10145 10146 10147 10148
        10149 06315 06324 07332 07333 12333 07117 07118 07299 07300 07301 07302 08986 10096 10097
        10098 10099 10100 10101 06344 06345 06346 06347 06348 06349 06350 06351 06889 06890 06891
        06353 06355 06356 06552 06892 06893 06357 06358 06998 06361 06362 06363 06364 06366 07705
        07706 07707 07708 07710 07712 07713 07714 11878 11879 11880 11881 11882 11883 11884 11885
        06979 06982 06988 06989 06990 08731 09218 09190 10934 09219 09225 10713 10714 11888 10834
        11165 11166 11348 11349 11383 11350 11384 11481
    """,
    "It is about the images, buffers, samplers or acceleration structures that the host binds.": """
        11819 06287 06352 06354 08761 06359 06365 07709 11876 08725 08726 06985 06986 06987 09222
        09223 09224 09226 09645 10707 10708 10709 10710 10711 12203 12204 12205 12206 12207 10718
        12208 11385 11387 11388 11340 11341 11342 11343 11345 11379 11380 11382
    """,
    "It is about the host's pipeline, render pass or commands.": """
        10770 10771 06553 06554 06360 06367 07704 07711 07715 07716 11875 11877 11886 11887 06378
        08732 10700 10701 10704 10705 09919 09920 09921 09923 11807 11475 11808 11809
    """,
    "It is about how one shader matches another.": "10883 11855 06817 08743 07754 08746",
    "It is the same on every GPU, so it belongs to a validator.": """
        09644 07112 06980 06981 06983 06984 08727 09191 09192 09220 09221 09565 09902 09907 12297
    """,
    "It needs lists of shapes and types that reports do not have. `check` notes that.": """
        06316 10059 06322 10163 10060 10165 10166 10167 10168 10089 10090 10091 10092 10093 10094
        10095
    """,
    "It needs the properties of an extension that we do not read. `check` notes that.": """
        06308 06309 06310 06311 06312 06313 07113 07114 09193 09194 09195 09196 09197 10702 10703
        10706 10712 09901 09903 09904 11476 11477 11478 11479 11480 08756 08757
    """,
}
FEATURES = {
    "It is about the host's objects or commands, not about a module.": """
        dataGraphShaderModule meshShaderQueries shaderInstrumentation shaderModuleIdentifier
        shaderObject rayTracingPipelineShaderGroupHandleCaptureReplay
        rayTracingPipelineShaderGroupHandleCaptureReplayMixed cooperativeMatrixRobustBufferAccess
        cooperativeMatrixRobustBufferAccessNV shaderStorageImageExtendedFormats
    """,
    "It is needed only with a render pass that has several views.": """
        multiviewClusterCullingShader multiviewGeometryShader multiviewMeshShader
        multiviewTessellationShader
    """,
    "It depends on the shapes that the GPU lists.": "cooperativeMatrixFlexibleDimensions",
    "It belongs to a vendor's pipelines, which `check` does not judge.": """
        clustercullingShader shaderMeshEnqueue
    """,
}
