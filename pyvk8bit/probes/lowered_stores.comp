#version 450
#pragma use_storage_buffer
#extension GL_EXT_shader_8bit_storage : require
#extension GL_GOOGLE_include_directive : require

#include "neighbours.glsl"
